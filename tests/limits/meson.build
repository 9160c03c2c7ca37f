test('limits', executable('limits_test', 'limits_test.cpp', include_directories: public_includes, link_with: limb_shared,
  cpp_args: '-DRUNAWAYS="@0@"'.format(meson.current_source_dir() / 'runaways.lua'),
  dependencies: [catch2, dependency('threads')], override_options: test_options), suite: 'limits', timeout: 120)
test('runaways', find_program('runaways.sh'), args: limb, suite: 'limits', timeout: 120)
