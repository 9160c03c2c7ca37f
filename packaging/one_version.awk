# usage: awk -v version=5.5 -f one_version.awk HEADER
# Prints a header of include/ as it is for one version of Lua. Tools such as CMake read the version from its text.
/^#ifdef LIMB_LUA_5_5$/ { inside = 1; hidden = version != "5.5"; next }
inside && /^#else$/ { hidden = !hidden; next }
inside && /^#endif$/ { inside = hidden = 0; next }
!hidden
