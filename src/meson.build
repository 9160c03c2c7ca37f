# Each folder lists its own sources and is built once, for the libraries, the command and the tests alike.
part_arguments = ['-fno-exceptions', '-fno-semantic-interposition']
# Errors leave the VM by longjmp, but the compiler unwinds when it runs out of memory.
compiler_arguments = ['-fno-semantic-interposition']
standard_headers = meson.current_source_dir() / 'support/standard_headers.h'  # used with -Db_pch=true

if get_option('b_sanitize') != 'none' and cpp.get_id() == 'clang'
  guiding_files = meson.project_source_root() / 'tests/fuzz/guiding_files.txt'
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fsanitize-coverage-allowlist=' + guiding_files,
                        '-fno-sanitize-recover=all', '-gline-tables-only', '-fpch-instantiate-templates', language: 'cpp')
endif

subdir('support')
subdir('dag')
subdir('legalize')
subdir('isel')
subdir('vm')
subdir('jit')
subdir('cli')
