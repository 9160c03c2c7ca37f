test('limits', executable('limits_test', 'limits_test.cpp', include_directories: public_includes, link_with: limb_shared,
  cpp_args: '-DRUNAWAYS="@0@"'.format(meson.current_source_dir() / 'runaways.lua'),
  dependencies: [catch2, dependency('threads')], override_options: test_options), args: runnable_cases, suite: 'limits',
  timeout: 120)
test('runaways', find_program('runaways.sh'), args: limb, suite: 'limits', timeout: 120)

exhaustions = [['descriptors', '-n', '64'], ['files']]
# A sanitizer maps terabytes, and its malloc holds on to what is freed.
is_plain = get_option('b_sanitize') == 'none'
exhaustions += is_plain ? [['stacks']] : []
# An emulator does not fit in these limits itself.
if is_plain and not meson.is_cross_build()
  exhaustions += [['memory', '-v', '30000'], ['memory', '-v', '55000'], ['memory', '-v', '120000'],
    ['returns', '-v', '60000'], ['returns', '-v', '61000'], ['returns', '-v', '65000']]
endif
foreach arguments : exhaustions
  test('exhaustion of ' + ' '.join(arguments), find_program('exhaustion.sh'), args: [limb, arguments], suite: 'limits',
    timeout: 240)
endforeach
