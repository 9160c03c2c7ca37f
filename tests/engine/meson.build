test('progress', executable('progress_test', 'progress_test.cpp', include_directories: includes,
  dependencies: [catch2, limb_dep], override_options: test_options), suite: 'engine')
test('code space', executable('code_space_test', 'code_space_test.cpp', dependencies: [catch2, limb_dep],
  override_options: test_options), suite: 'engine', timeout: 120)
test('deadlines', find_program('deadlines.sh'), args: limb, suite: 'engine', timeout: 120)
test('source to graph', limb, args: ['-E', files('graphs.lua'), limb], suite: 'engine', timeout: 120)

foreach mode : modes
  test('given sizes ' + mode, find_program('given_sizes.sh'), args: [limb, mode], suite: 'engine', timeout: 120)
endforeach
