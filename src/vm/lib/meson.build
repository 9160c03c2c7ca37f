vm_sources += files(
)
subdir('native')
