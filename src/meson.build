# Each folder lists its own sources and is built once, for the libraries, the command and the tests alike.
part_arguments = ['-fno-exceptions', '-fno-semantic-interposition']
# Errors leave the VM by longjmp, but the compiler unwinds when it runs out of memory.
compiler_arguments = ['-fno-semantic-interposition']

subdir('support')
subdir('dag')
subdir('legalize')
subdir('isel')
subdir('vm')
subdir('jit')
subdir('cli')
