/* An audio loop: each channel has a thread and a state of its own, whose script filters the host's buffer in place. */
#include <lauxlib.h>
#include <limb.h>
#include <lualib.h>
#include <pthread.h>
#include <stdio.h>

enum { kChannels = 4, kBlocks = 2000, kBlockSize = 250 };

/* Gives the function that handles one block: it amplifies, clips, and counts the samples that were clipped. */
static const char kEffect[] =
    "local V = require('limb.simd').f32x8\n"
    "local gain, clipped = ...\n"
    "return function(samples)\n"
    "  local count = 0\n"
    "  for i = 1, #samples, V.lanes do\n"
    "    local live = V.first(#samples - i + 1)\n"
    "    local loud = V.load(samples, i, live) * gain\n"
    "    count = count + loud:abs():gt(1):count()\n"
    "    loud:min(1):max(-1):store(samples, i, live)\n"
    "  end\n"
    "  clipped:fetch_add(1, count)\n"
    "end\n";

typedef struct {
  double gain;
  long long* clipped; /* shared by all the channels */
  double energy;
  int failed;
} Channel;

/* Runs under lua_pcall, so any step may raise an error. */
static int play(lua_State* state) {
  Channel* channel = lua_touserdata(state, 1);
  luaL_openlibs(state);
  if (luaL_loadstring(state, kEffect) != LUA_OK) return lua_error(state);
  lua_pushnumber(state, channel->gain);
  limb_wraparray(state, "i64", channel->clipped, 1, 0, NULL, NULL);
  lua_call(state, 2, 1);

  for (int block = 0; block < kBlocks; ++block) {
    float samples[kBlockSize];
    for (int i = 0; i < kBlockSize; ++i) samples[i] = (float)((block * kBlockSize + i) % 128 - 64) / 64;
    limb_wraparray(state, "f32", samples, kBlockSize, 0, NULL, NULL);
    lua_pushvalue(state, 2);
    lua_pushvalue(state, 3);
    const int status = lua_pcall(state, 1, 0, 0);
    /* The buffer is about to go out of scope, and the script may have kept the array. */
    limb_revokearray(state, 3);
    if (status != LUA_OK) return lua_error(state);
    lua_pop(state, 1);
    for (int i = 0; i < kBlockSize; ++i) channel->energy += samples[i] * samples[i];
  }
  return 0;
}

static void* runChannel(void* argument) {
  Channel* channel = argument;
  lua_State* state = luaL_newstate();
  if (state == NULL) return NULL;
  lua_pushcfunction(state, play);
  lua_pushlightuserdata(state, channel);
  channel->failed = lua_pcall(state, 1, 0, 0) != LUA_OK;
  if (channel->failed) fprintf(stderr, "%s\n", lua_tostring(state, -1));
  lua_close(state);
  return NULL;
}

int main(void) {
  long long clipped = 0;
  Channel channels[kChannels];
  pthread_t threads[kChannels];
  for (int i = 0; i < kChannels; ++i) {
    channels[i] = (Channel){.gain = i + 1, .clipped = &clipped, .failed = 1};
    if (pthread_create(&threads[i], NULL, runChannel, &channels[i]) != 0) return 1;
  }
  int failed = 0;
  for (int i = 0; i < kChannels; ++i) {
    pthread_join(threads[i], NULL);
    failed |= channels[i].failed;
    printf("gain %g: mean power %.4f\n", channels[i].gain, channels[i].energy / (kBlocks * kBlockSize));
  }
  printf("%lld samples clipped\n", clipped);
  return failed;
}
