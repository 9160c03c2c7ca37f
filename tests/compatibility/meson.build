# These compare with Debian's lua5.4, or run modules and programs that were installed for it.
foreach mode : ['off', 'on', 'eager']
  test('Debian modules --jit=' + mode, run_script, args: [limb, files('modules.lua'), '--jit=' + mode],
    suite: 'compatibility', timeout: 120)
  foreach script : ['library_calls', 'programs']
    test(script + ' --jit=' + mode, find_program(script + '.sh'), args: [limb, '--jit=' + mode],
      suite: 'compatibility', timeout: 240)
  endforeach
endforeach
test('chunks and source files', find_program('chunks.sh'), args: limb, suite: 'compatibility', timeout: 120)

test('upvalue mutability', executable('mutability_test', 'mutability_test.cpp', include_directories: includes,
  dependencies: [catch2, limb_dep], override_options: test_options), suite: 'compatibility')
