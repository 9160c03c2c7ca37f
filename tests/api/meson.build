# The same tests are built against Debian's Lua 5.4, which proves what they expect.
api_tests = files('allocator_test.cpp', 'auxiliary_test.cpp', 'control_test.cpp', 'fast_paths_test.cpp',
  'locale_test.cpp', 'macros_test.cpp', 'values_test.cpp')

test('C API', executable('api_test', api_tests, include_directories: public_includes, link_with: limb_shared,
  dependencies: catch2, override_options: test_options, build_by_default: false), suite: 'api')
test('C API on Lua 5.4', executable('reference_api_test', api_tests, dependencies: [catch2, dependency('lua5.4')],
  override_options: test_options, build_by_default: false), suite: 'api')

test('macro names', find_program('macro_names.sh'), suite: 'api',
  args: [meson.project_source_root() / 'include', dependency('lua5.4').get_variable('includedir') / 'lua5.4'])
