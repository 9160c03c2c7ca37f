vm_sources += files(
)
