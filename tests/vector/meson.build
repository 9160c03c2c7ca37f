vector_random_test = executable('vector_random_test', 'random_test.cpp', 'vector_cases.cpp',
  dependencies: [dag_testing, asmjit], link_with: [isel_part, legalize_part], override_options: test_options)
test('random graphs', vector_random_test, suite: 'vector', timeout: 300)
