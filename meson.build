project('limb', 'c', 'cpp',
  version: '0.1.0',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'c_std=c99', 'optimization=2', 'debug=false', 'b_ndebug=true',
                    'warning_level=2', 'werror=true', 'cpp_rtti=false', 'b_pch=false'])

cpp = meson.get_compiler('cpp')
add_project_arguments('-ffp-contract=off', '-fno-strict-aliasing', '-fno-math-errno', '-Wno-invalid-offsetof',
                      '-Wno-missing-field-initializers', language: 'cpp')
# A host's build type overrides the default options, and Limb is tested and measured only with these.
if meson.is_subproject()
  add_project_arguments('-O2', '-DNDEBUG', '-Wno-error', language: 'cpp')
endif

public_includes = include_directories('include')
includes = [public_includes, include_directories('src')]

asmjit = declare_dependency(dependencies: cpp.find_library('asmjit'), compile_args: '-DASMJIT_STATIC')
xxhash = dependency('libxxhash').partial_dependency(compile_args: true, includes: true)
# Only its headers: the library is loaded at the first call that needs it, so that it adds nothing to start-up.
libffi = dependency('libffi', version: '>=3.4').partial_dependency(compile_args: true, includes: true)

system_libraries = [cpp.find_library('m'), dependency('dl'), dependency('threads')]

subdir('src')

common_parts = [support_part, dag_part, legalize_part, isel_part, vm_part, jit_part]
parts = common_parts + catch_point_parts['jumping']
exports = files('src/exports.map')
export_arguments = ['-Wl,--version-script=' + meson.current_source_dir() / 'src/exports.map']

limb_static = static_library('limb', link_whole: parts, dependencies: [asmjit, system_libraries], install: true)
limb_shared = shared_library('limb', link_whole: parts, dependencies: [asmjit, system_libraries], install: true,
  link_args: [export_arguments, '-Wl,-Bsymbolic-functions'], link_depends: exports, version: meson.project_version())
limb_for_cpp = shared_library('limb-c++', link_whole: common_parts + catch_point_parts['throwing'], install: true,
  dependencies: [asmjit, system_libraries], link_args: [export_arguments, '-Wl,-Bsymbolic-functions'], link_depends: exports,
  version: meson.project_version())
limb_dep = declare_dependency(link_with: limb_static, include_directories: public_includes)
meson.override_dependency('limb', limb_dep)
meson.override_dependency('limb-c++', declare_dependency(link_with: limb_for_cpp, include_directories: public_includes))

# A sanitizer's own malloc has to stay visible to the C library.
command_exports = get_option('b_sanitize') == 'none' ? export_arguments : []
# C modules find the API in the executable. Loading the C++ runtime as a shared library would double the start-up time.
limb = executable('limb', cli_sources, include_directories: includes, cpp_args: part_arguments, link_whole: parts,
  dependencies: [asmjit, system_libraries], export_dynamic: true, link_depends: exports, install: true,
  link_args: [command_exports, '-static-libstdc++', '-static-libgcc', '-Wl,--gc-sections'])

subdir('packaging')
if get_option('tests') and not meson.is_subproject()
  subdir('tests')
  subdir('examples/hosts')
  subdir('bench')
endif
