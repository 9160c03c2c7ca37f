# Each folder lists its own sources and is built once, for the libraries, the command and the tests alike.
part_arguments = ['-fno-exceptions', '-fno-semantic-interposition']

subdir('support')
subdir('dag')
subdir('legalize')
subdir('isel')
subdir('vm')
subdir('jit')
subdir('cli')
