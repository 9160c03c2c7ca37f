random_path = {'LUA_PATH_5_4': './?.lua;../fuzz/?.lua'}

# Each mode has seeds of its own.
seed = 0
foreach mode : modes + stresses + ['--jit=eager --cpu=v1']
  seed += 1
  test('against C ' + mode, limb, args: [mode.split(), 'against_c.lua', seed.to_string()], env: random_path,
    workdir: meson.current_source_dir(), suite: 'ffi', timeout: 120)
endforeach
foreach mode : ['--stress=verify', '--stress=verify,registers', '--stress=registers,exits --cpu=v1']
  seed += 1000
  test('constraints ' + mode, limb, args: [mode.split(), 'constraints.lua', seed.to_string(), '400'], env: random_path,
    workdir: meson.current_source_dir(), suite: 'ffi', timeout: 120)
endforeach

# Their fallbacks.
foreach example : ['aes.lua', 'checksum.lua']
  test(example + ' --cpu=v1', run_script, args: [limb, meson.project_source_root() / 'examples' / example, '--cpu=v1'], suite: 'ffi')
endforeach

test('listings of assembly', needs_level, args: ['2', files('listings.sh'), limb.full_path()], depends: limb, suite: 'ffi')

test('host', executable('host_test', 'host_test.cpp', include_directories: public_includes, link_with: limb_shared,
  dependencies: catch2, override_options: test_options), suite: 'ffi')
