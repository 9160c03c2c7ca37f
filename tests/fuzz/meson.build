# A short share of what `./dev fuzz` does, on fixed seeds.
is_sanitized = get_option('b_sanitize') != 'none'
foreach first : ['1', '1001']
  test('generated programs from ' + first, find_program('/usr/bin/env'),
    args: ['lua5.4', files('differential.lua'), limb, first, is_sanitized ? '30' : '250'], suite: 'fuzz', timeout: 400)
endforeach

if is_sanitized and cpp.get_id() == 'clang'
  parsers = executable('parsers', 'parsers.cpp', dependencies: limb_dep, link_args: '-fsanitize=fuzzer',
    cpp_args: '-DLIMB_FUZZ_SCRIPT="@0@"'.format(meson.current_source_dir() / 'parsers.lua'))
  foreach target : ['source', 'pattern', 'format', 'pack', 'number', 'integer', 'signature', 'option']
    test(target + ' parser', find_program('parsers.sh'), args: [parsers, target, '-seed=1', '-runs=5000'], suite: 'fuzz',
      timeout: 240)
  endforeach
else
  # Keeps the file compiling, and in the list that clang-tidy reads.
  static_library('parsers', 'parsers.cpp', include_directories: public_includes, cpp_args: '-DLIMB_FUZZ_SCRIPT=""',
    override_options: test_options)
endif
