oracle = shared_module('oracle', 'oracle.cpp', name_prefix: '', include_directories: public_includes,
  dependencies: dependency('gmpxx'), override_options: test_options)

native_modes = [
  ['--jit=off'],
  ['--jit=eager', '--cpu=v1'],
  ['--jit=eager', '--cpu=v2'],
  ['--jit=eager', '--cpu=v3'],
  ['--jit=eager', '--cpu=v4'],
]
foreach script : ['integers.lua', 'vectors.lua', 'elementary.lua']
  foreach mode : native_modes
    test(' '.join(script, mode), limb, args: [mode, script], depends: oracle, workdir: meson.current_source_dir(),
      env: {'LUA_PATH_5_4': './?.lua', 'LUA_CPATH_5_4': meson.current_build_dir() / '?.so'}, suite: 'native',
      timeout: 240)
  endforeach
endforeach

# Linked to the shared library, which also checks what that exports.
test('native host', executable('host_test', 'host_test.cpp', include_directories: public_includes, link_with: limb_shared,
  dependencies: [catch2, dependency('threads')], override_options: test_options), suite: 'native')
