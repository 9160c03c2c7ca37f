project('limb', 'c', 'cpp',
  version: '0.2.0',
  meson_version: '>=1.0',
  default_options: ['cpp_std=c++20', 'c_std=c99', 'optimization=2', 'debug=false', 'b_ndebug=true',
                    'warning_level=2', 'cpp_rtti=false'])

cpp = meson.get_compiler('cpp')
add_project_arguments('-ffp-contract=off', '-fno-strict-aliasing', '-fno-math-errno', '-Wno-invalid-offsetof',
                      '-Wno-missing-field-initializers', language: 'cpp')
# A host may trap on float exceptions. g++ allows for that by default, and clang would compute ahead of a test.
add_project_arguments(cpp.get_supported_arguments('-ffp-exception-behavior=maytrap'), language: 'cpp')
# A host's build type overrides the default options, and Limb is tested and measured only with these.
if meson.is_subproject()
  add_project_arguments('-O2', '-DNDEBUG', '-Wno-error', language: 'cpp')
endif

public_includes = include_directories('include')
includes = [public_includes, include_directories('src')]

# The VM, the JIT and the commands are built once for each. `suffix` ends the names of the files.
languages = {
  '5.4': {'suffix': '', 'arguments': []},
  '5.5': {'suffix': '5.5', 'arguments': ['-DLIMB_LUA_5_5']},
}
if host_machine.system() != 'linux' or host_machine.cpu_family() not in ['x86_64', 'aarch64'] or host_machine.endian() != 'little'
  error('Limb runs on Linux, on x86-64 or ARM64.')
endif
if cpp.version().version_compare({'gcc': '<12', 'clang': '<14'}.get(cpp.get_id(), '<0'))
  error('Limb needs g++ 12 or later, or clang 14 or later. Set CXX to one of them.')
endif
has_jit = host_machine.cpu_family() == 'x86_64'

asmjit = []
if has_jit
  asmjit = cpp.find_library('asmjit', has_headers: 'asmjit/x86.h', required: false)
  if not asmjit.found() or not cpp.compiles('#include <asmjit/core.h>\nstatic_assert(ASMJIT_LIBRARY_VERSION >= 0x10900);')
    error('Limb needs asmjit, from 1.9 to 1.21. Debian calls it libasmjit-dev, and Fedora asmjit-devel.')
  endif
  asmjit = declare_dependency(dependencies: asmjit, compile_args: '-DASMJIT_STATIC')
endif
xxhash = dependency('libxxhash', version: '>=0.8', required: false)
assert(xxhash.found(), 'Limb needs xxHash 0.8 or later. Debian calls it libxxhash-dev, and Fedora xxhash-devel.')
xxhash = xxhash.partial_dependency(compile_args: true, includes: true)
libffi = dependency('libffi', version: '>=3.4', required: false)
assert(libffi.found(), 'Limb needs libffi 3.4 or later. Debian calls it libffi-dev, and Fedora libffi-devel.')
# Only its headers: the library is loaded at the first call that needs it, so that it adds nothing to start-up.
libffi = libffi.partial_dependency(compile_args: true, includes: true)

system_libraries = [cpp.find_library('m'), dependency('dl'), dependency('threads')]

subdir('src')

products = {}
foreach version, language : languages
  own = parts_of[version]
  linked = own['common'] + own['jumping']
  exports = configure_file(input: 'src/exports.map.in', output: 'exports' + version + '.map', configuration: {'VERSION': version})
  export_arguments = ['-Wl,--version-script=' + meson.current_build_dir() / 'exports' + version + '.map']
  as_library = {'dependencies': [asmjit, system_libraries], 'install': true}
  as_shared = as_library + {'link_args': [export_arguments, '-Wl,-Bsymbolic-functions'], 'link_depends': exports,
                            'version': meson.project_version()}
  # Loading the C++ runtime as a shared library would double the start-up time.
  as_command = as_library + {'include_directories': includes, 'cpp_args': part_arguments + language['arguments']}
  alone = ['-static-libstdc++', '-static-libgcc', '-Wl,--gc-sections']

  name = 'limb' + language['suffix']
  product = {
    'static': static_library(name, link_whole: linked, kwargs: as_library),
    'shared': shared_library(name, link_whole: linked, kwargs: as_shared),
    # C modules find the API in the executable. A sanitizer's own malloc has to stay visible to the C library.
    'command': executable(name, cli_sources, link_whole: linked, export_dynamic: true, link_depends: exports,
      link_args: [alone, get_option('b_sanitize') == 'none' ? export_arguments : []], kwargs: as_command),
    'compiler': executable('limbc' + language['suffix'], limbc_sources, no_compiler, link_args: alone, kwargs: as_command,
      link_with: [support_part, own['vm'], own['jumping']]),
  }
  if version == '5.4'
    limb_for_cpp = shared_library('limb-c++', link_whole: own['common'] + own['throwing'], kwargs: as_shared)
  endif
  products += {version: product}
  meson.override_dependency(name, declare_dependency(link_with: product['static'], include_directories: public_includes,
    compile_args: language['arguments']))
endforeach

limb_shared = products['5.4']['shared']
limb_dep = declare_dependency(link_with: products['5.4']['static'], include_directories: public_includes)
meson.override_dependency('limb-c++', declare_dependency(link_with: limb_for_cpp, include_directories: public_includes))

subdir('packaging')
if get_option('tests') and not meson.is_subproject()
  subdir('tests')
  subdir('examples/hosts')
  subdir('bench')
endif
