// The catch point of liblimb and the command; see catch_point.h. An exception is the host's, and goes through.
#include "vm/exec/catch_point.h"

namespace limb::vm {
namespace {

// A destructor and not a handler, so that an exception that nothing catches still ends the process where it was thrown.
struct Abandonment {
  ~Abandonment() {
    if (activation != nullptr) abandonActivation(activation);
  }
  void dismiss() { activation = nullptr; }

  Activation* activation;
};

}  // namespace

int runActivation(Activation* activation, Start start, void* data) {
  return runAtCatchPoint<Abandonment>(activation, BeginWith{start, data});
}

int runLuaFunction(Activation* activation) { return runAtCatchPoint<Abandonment>(activation, BeginLuaFunction{}); }

void unwindHostFrames(lua_State*, Leap, int) {}

}  // namespace limb::vm
