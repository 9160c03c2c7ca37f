// Limb asks no more of C stacks than Lua does: there may be several for one state, and they may be small.
#include <pthread.h>
#include <sched.h>
#include <ucontext.h>

#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "../api/fixture.h"

namespace {

// Each pauses in another kind of place, and gives the same however the pauses interleave.
struct Job {
  const char* source;
  const char* results;
};
constexpr Job kJobs[] = {
    {"local sum = 0 for i = 1, 20000 do sum = sum + i pause() end error(sum, 0)", "200010000"},
    {"local n = 0 for i = 1, 5000 do n = n + (pcall(pause, i % 7 == 0) and 0 or 1) end return n", "714"},
    {"local all = {} for i = 1, 20000 do all[i % 50 + 1] = {{i}, pause()} end return all[1][1][1], #all[1][2]",
     "20000 6"},
    {"local step = coroutine.wrap(function() for i = 1, 1e9 do pause() coroutine.yield(i) end end) "
     "for _ = 1, 9999 do step() end return step()",
     "10000"},
    {"local t = {} for i = 1, 1000 do t[i] = i * 7919 % 1000 end "
     "table.sort(t, function(a, b) pause() return a < b end) return t[1], t[1000]",
     "0 999"},
    {"local function depth(n) if n == 0 then pause() return 0 end return depth(n - 1) + 1 end "
     "local sum = 0 for i = 1, 2000 do sum = sum + depth(i % 700) end return sum",
     "669600"},
    {"local n = 0 for _ = 1, 300 do n = n + select(2, ('a,b,c'):rep(4):gsub('%a', function() pause() end)) end return "
     "n",
     "3600"},
    {"local n, f = 0, nil for _ = 1, 50 do local left = 40 "
     "f = load(function() pause() left = left - 1 return left > 0 and 'n = {\"x' .. left .. '\"} ' or nil end, 'c', "
     "'t', {}) "
     "f() n = n + 1 end return n",
     "50"},
    {"for _ = 1, 5000 do setmetatable({}, {__gc = function() pause() end}) pause() end return 'done'", "done"},
    {"local n = 0 for i = 1, 200 do local t = setmetatable({}, {__index = function(_, k) pause() return k end}) "
     "for j = 1, 50 do n = n + t[j] end if i % 20 == 0 then collectgarbage() end end return n",
     "255000"},
};

// After the switch it makes an object, or with a true argument raises.
int afterPause(lua_State* L) {
  if (lua_toboolean(L, 1) != 0) luaL_error(L, "after a pause");
  lua_pushfstring(L, "%s", "paused");
  return 1;
}

struct Worker {
  void run() {
    luaL_loadstring(thread, job.source);
    lua_pcall(thread, 0, LUA_MULTRET, 0);
    results = Lua::take(thread);
    is_done = true;
  }

  Job job;
  lua_State* thread;
  std::string results;
  bool is_done = false;
  ucontext_t context{};
  std::vector<char> stack;
};

std::deque<Worker> makeWorkers(lua_State* L) {
  std::deque<Worker> workers;
  for (const Job& job : kJobs) {
    workers.push_back({job, lua_newthread(L)});
    luaL_ref(L, LUA_REGISTRYINDEX);
  }
  return workers;
}

ucontext_t scheduler;
Worker* current_fiber;

int switchFibers(lua_State* L) {
  if (current_fiber != nullptr) swapcontext(&current_fiber->context, &scheduler);
  return afterPause(L);
}

std::mutex state_lock;

int dropLock(lua_State* L) {
  state_lock.unlock();
  sched_yield();
  state_lock.lock();
  return afterPause(L);
}

std::string runOnSmallStack(const char* source) {
  struct Run {
    const char* source;
    std::string results;
  } run{source};
  const auto body = [](void* data) -> void* {
    static_cast<Run*>(data)->results = Lua().run(static_cast<Run*>(data)->source);
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{64} << 10);
  pthread_t thread{};
  if (pthread_create(&thread, &attributes, body, &run) == 0) pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  return run.results;
}

lua_State* other_thread;

int raiseOnOtherThread(lua_State*) {
  luaL_loadstring(other_thread, "error('crossed', 0)");
  lua_call(other_thread, 0, 0);
  return 0;
}

}  // namespace

TEST_CASE_METHOD(Lua, "fibers take turns in one state") {
  lua_register(L, "pause", switchFibers);
  std::deque<Worker> workers = makeWorkers(L);
  for (Worker& worker : workers) {
    worker.stack.resize(size_t{256} << 10);
    getcontext(&worker.context);
    worker.context.uc_stack = {.ss_sp = worker.stack.data(), .ss_size = worker.stack.size()};
    worker.context.uc_link = &scheduler;
    makecontext(
        &worker.context, [] { current_fiber->run(); }, 0);
  }
  for (size_t done = 0; done < workers.size();) {
    for (Worker& worker : workers) {
      if (worker.is_done) continue;
      current_fiber = &worker;
      swapcontext(&scheduler, &worker.context);
      done += worker.is_done ? 1 : 0;
    }
  }
  current_fiber = nullptr;
  for (const Worker& worker : workers) CHECK(worker.results == worker.job.results);
}

TEST_CASE_METHOD(Lua, "OS threads take turns in one state, under a lock that a C function drops") {
  lua_register(L, "pause", dropLock);
  std::deque<Worker> workers = makeWorkers(L);
  std::vector<std::thread> threads;
  threads.reserve(workers.size());
  for (Worker& worker : workers) {
    threads.emplace_back([&worker] {
      const std::lock_guard held(state_lock);
      worker.run();
    });
  }
  for (std::thread& thread : threads) thread.join();
  lua_register(L, "pause", afterPause);
  for (const Worker& worker : workers) CHECK(worker.results == worker.job.results);
}

TEST_CASE("recursion in Lua, and compiling it, fit in a stack of 64 KB") {
  const Job job = GENERATE(
      Job{"local function f() return 1 + f() end return (pcall(f))", "false"},
      Job{"local function f(n) return n == 0 and 0 or 1 + f(n - 1) end "
          "local sum = 0 for _ = 1, 5 do sum = sum + f(100000) end return sum",
          "500000"},
      Job{"local function f(n, level) if n > 0 then return 1 + f(n - 1, level) end "
          "return level == 0 and 0 or tonumber((('x'):gsub('.', function() return f(3000, level - 1) end))) end "
          "return f(3000, 8)",
          "27000"},
      Job{"local function ack(m, n) if m == 0 then return n + 1 end "
          "return ack(m - 1, n == 0 and 1 or ack(m, n - 1)) end return ack(3, 7)",
          "1021"},
      Job{"local t = setmetatable({}, {__index = function(t, n) return n == 0 and 0 or t[n - 1] + 1 end}) "
          "local sum = 0 for _ = 1, 200 do sum = sum + t[100] end return sum",
          "20000"},
      Job{"return load('local x = 0 for i = 1, 2000 do ' .. ('x = (x * 3 + i) % 1001 '):rep(900) .. 'end return x < "
          "1001')()",
          "true"});
  CHECK(runOnSmallStack(job.source) == job.results);
}

TEST_CASE_METHOD(Lua, "an error that its own thread does not catch goes to the main thread", "[jumping]") {
  other_thread = lua_newthread(L);
  luaL_ref(L, LUA_REGISTRYINDEX);
  CHECK(run(raiseOnOtherThread, "return pcall(f)") == "false crossed");
  CHECK(run("co = coroutine.create(f) return pcall(coroutine.resume, co)") == "false crossed");
  CHECK(run("collectgarbage() return coroutine.status(co)") == "normal");
  other_thread = L;
  CHECK(run("return pcall(coroutine.wrap(f))") == "false crossed");
}
