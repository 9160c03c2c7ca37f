// Looking for text that has no pattern in it.
#pragma once

#include <string_view>

namespace limb::vm {

// The first place from `from` where the text starts and ends by `end`, or null.
const char* findBytes(const char* from, const char* end, std::string_view text);

}  // namespace limb::vm
