legalize_testing = declare_dependency(dependencies: [dag_testing, asmjit], link_with: [isel_part, legalize_part])

test('scalars', executable('legalize_scalar_test', 'scalar_cases.cpp', 'scalar_test.cpp',
  dependencies: [legalize_testing, catch2], override_options: test_options), suite: 'legalize', timeout: 180)

legalize_text_test = executable('legalize_text_test', 'text_main.cpp', dependencies: legalize_testing,
  override_options: test_options)
test('text', legalize_text_test, suite: 'legalize', args: files(
  'limbs.dag',
  'lua_numbers.dag',
))
