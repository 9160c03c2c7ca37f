project('limb', 'c', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'c_std=c99', 'optimization=2', 'debug=false', 'b_ndebug=true',
                    'warning_level=2', 'werror=true', 'cpp_rtti=false'])

cpp = meson.get_compiler('cpp')
add_project_arguments('-ffp-contract=off', '-fno-strict-aliasing', '-fno-math-errno', '-Wno-invalid-offsetof',
                      '-Wno-missing-field-initializers', language: 'cpp')

public_includes = include_directories('include')
includes = [public_includes, include_directories('src')]

asmjit = declare_dependency(dependencies: cpp.find_library('asmjit'), compile_args: '-DASMJIT_STATIC')
xxhash = dependency('libxxhash').partial_dependency(compile_args: true, includes: true)

subdir('src')
subdir('tests')
