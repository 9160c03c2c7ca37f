# Each host must print its .out file.
foreach name : ['minimal', 'audio']
  host = executable(name, name + '.c', dependencies: dependency('threads'), include_directories: public_includes,
    link_with: limb_shared)
  test(name + ' host', find_program('sh'), suite: 'example',
    args: ['-c', 'output=$("$0") && echo "$output" | diff -u "$1" -', host, files(name + '.out')])
endforeach
