vector_random_test = executable('vector_random_test', 'random_test.cpp', 'vector_cases.cpp',
  dependencies: isel_testing, override_options: test_options)
test('random graphs', needs_level, args: [every_level, vector_random_test], suite: 'vector', timeout: 300)

test('listings', isel_text_test, suite: 'vector', args: files('listings.dag'))
