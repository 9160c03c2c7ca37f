oracle = shared_module('oracle', 'oracle.cpp', name_prefix: '', include_directories: public_includes,
  dependencies: dependency('gmpxx'), override_options: test_options)

native_modes = [
  # level  options
  ['1',    ['--jit=off']],
]
native_modes += not has_jit ? [] : [
  ['1',    ['--jit=eager', '--cpu=v1']],
  ['2',    ['--jit=eager', '--cpu=v2']],
  ['3',    ['--jit=eager', '--cpu=v3']],
  ['4',    ['--jit=eager', '--cpu=v4']],
]
foreach script : ['integers.lua', 'moduli.lua', 'vectors.lua', 'elementary.lua']
  foreach mode : native_modes
    test(' '.join(script, mode[1]), needs_level, args: [mode[0], limb.full_path(), mode[1], script], depends: [limb, oracle],
      env: {'LUA_PATH_5_4': './?.lua', 'LUA_CPATH_5_4': meson.current_build_dir() / '?.so', 'LIMB_HASH_SEED': mode[0]},
      workdir: meson.current_source_dir(), suite: 'native', timeout: 240)
  endforeach
endforeach

# Linked to the shared library, which also checks what that exports.
test('native host', executable('host_test', 'host_test.cpp', include_directories: public_includes, link_with: limb_shared,
  dependencies: [catch2, dependency('threads')], override_options: test_options), suite: 'native')
