# Each folder lists its own sources and is built once, for the libraries, the command and the tests alike.
part_arguments = ['-fno-exceptions', '-fno-semantic-interposition']
# Errors leave the VM by longjmp, but the compiler unwinds when it runs out of memory.
compiler_arguments = ['-fno-semantic-interposition']
standard_headers = meson.current_source_dir() / 'support/standard_headers.h'

if get_option('b_sanitize') != 'none' and cpp.get_id() == 'clang'
  guiding_files = meson.project_source_root() / 'tests/fuzz/guiding_files.txt'
  add_project_arguments('-fsanitize=fuzzer-no-link', '-fsanitize-coverage-allowlist=' + guiding_files,
                        '-fno-sanitize-recover=all', '-gline-tables-only', '-fpch-instantiate-templates', language: 'cpp')
endif

subdir('support')
subdir('vm')
subdir('cli')
limbc_sources = files('limbc/listing.cpp', 'limbc/main.cpp')
no_compiler = files('no_compiler.cpp')

subdir('jit')
jit_sources = control_sources + (has_jit ? engine_sources : idle_engine_source)
back_end_parts = []
if has_jit
  subdir('dag')
  subdir('legalize')
  subdir('isel')
  back_end_parts = [dag_part, legalize_part, isel_part]
endif

# These passes would merge the handlers' jumps, which the CPU predicts far better apart.
interpreter_arguments = cpp.get_supported_arguments('-fno-gcse', '-fno-crossjumping', '-fno-tree-tail-merge')

parts_of = {}
foreach version, language : languages
  as_part = {'include_directories': includes, 'gnu_symbol_visibility': 'hidden', 'dependencies': [xxhash, libffi]}
  name = 'limb' + language['suffix']
  unwinding = compiler_arguments + language['arguments']
  jumping = part_arguments + language['arguments']
  interpreter = static_library(name + '_interpreter', interpreter_source, cpp_args: jumping + interpreter_arguments, kwargs: as_part)
  vm = static_library(name + '_vm', vm_sources, cpp_args: jumping, cpp_pch: standard_headers, link_whole: interpreter, kwargs: as_part)
  jit = static_library(name + '_jit', jit_sources, cpp_args: unwinding, cpp_pch: standard_headers, kwargs: as_part)
  own = {'vm': vm, 'common': [support_part] + back_end_parts + [vm, jit]}
  # Each library takes one of these; see vm/exec/catch_point.h.
  foreach form : version == '5.4' ? ['jumping', 'throwing'] : ['jumping']
    own += {form: static_library(name + '_' + form, 'vm/exec/catch_point_' + form + '.cpp', cpp_args: unwinding, kwargs: as_part)}
  endforeach
  parts_of += {version: own}
endforeach
