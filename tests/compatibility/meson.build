# These compare with Debian's lua5.4, or run modules and programs that were installed for it.
foreach mode : ['off', 'on', 'eager', 'baseline']
  test('Debian modules --jit=' + mode, run_script, args: [limb, files('modules.lua'), '--jit=' + mode],
    suite: 'compatibility', timeout: 120)
  foreach script : ['library_calls', 'programs']
    test(script + ' --jit=' + mode, find_program(script + '.sh'), args: [limb, '--jit=' + mode],
      env: {'LIMB_HASH_SEED': '1'}, suite: 'compatibility', timeout: 240)
  endforeach
endforeach

# Which traces are made depends on the hash seed, so each mode has several.
real_runs = [
  # hash seeds  options
  [[1, 2, 3],   ['--jit=on']],
  [[4, 5, 6],   ['--jit=eager']],
  [[7, 8],      ['--jit=on', '--stress=verify,exits,registers']],
  [[9],         ['--jit=eager', '--stress=verify,exits']],
  [[10],        ['--jit=eager', '--stress=stack']],
  [[11],        ['--jit=baseline']],
  [[12],        ['--jit=baseline', '--stress=stack,cache']],
]
foreach run : real_runs
  foreach hash_seed : run[0]
    title = '@0@, hash seed @1@'.format(' '.join(run[1]), hash_seed)
    seeded = {'LIMB_HASH_SEED': hash_seed.to_string()}
    test('library jobs ' + title, find_program('/usr/bin/env'), args: ['lua5.4', files('jobs.lua'), limb, run[1]],
      env: seeded, suite: 'compatibility', timeout: 600)
    foreach job : ['luacheck', 'ldoc', 'dkjson']
      test(job + ' ' + title, find_program('packages.sh'), args: [job, limb, run[1]], env: seeded,
        suite: 'compatibility', timeout: 600)
    endforeach
  endforeach
endforeach
test('chunks and source files', find_program('chunks.sh'), args: limb, suite: 'compatibility', timeout: 120)

test('upvalue mutability', executable('mutability_test', 'mutability_test.cpp', include_directories: includes,
  dependencies: [catch2, limb_dep], override_options: test_options), suite: 'compatibility')
