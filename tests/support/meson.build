test('words', executable('words_test', 'words_test.cpp', include_directories: includes, link_with: support_part,
  dependencies: [catch2, cpp.find_library('gmp')], override_options: test_options), suite: 'support')
