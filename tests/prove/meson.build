prove = executable('prove', 'claims.cpp', 'expansions.cpp', 'folds.cpp', 'known_bits.cpp', 'main.cpp', 'problem.cpp', 'evaluator.cpp',
  'solver.cpp', 'translation.cpp', dependencies: [isel_testing, dependency('threads')], override_options: test_options)
test('a sample of each rule', prove, args: ['--samples=1', '--seconds=1'], suite: 'prove', timeout: 900)
