# Each host must print its .out file.
hosts = {
  'minimal': [],
  'audio': [],
  'plugin_runner': ['plugins/checksum.lua', 'plugins/stubborn.lua', 'plugins/greedy.lua', 'plugins/nosy.lua'],
}
foreach name, arguments : hosts
  host = executable(name, name + '.c', dependencies: dependency('threads'), include_directories: public_includes,
    link_with: limb_shared)
  test(name + ' host', find_program('sh'), suite: 'example', workdir: meson.current_source_dir(),
    args: ['-c', 'output=$("$@") && echo "$output" | diff -u "$0" -', name + '.out', emulator, host, arguments])
endforeach
