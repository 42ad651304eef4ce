#pragma once

// What every function of the C API stands on. Inside the libraries a failure is an exception, which Guard
// turns into a code and a message. OMLITE_API marks what the other libraries use.

#include <acl/acl.h>

#include <atomic>
#include <chrono>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "omlite/base/result.h"

namespace omlite::acl {

struct OMLITE_API Failure {
  int code = ACL_ERROR_FAILURE;
  std::string message;
};

[[noreturn, gnu::format(printf, 2, 3)]] OMLITE_API void Fail(int code, const char* format, ...);

inline void OrFail(const Status& status, int code) {
  if (!status) throw Failure{code, status.message()};
}

template <typename T>
T OrFail(Result<T> result, int code) {
  OrFail(result.status(), code);
  return *std::move(result);
}

template <typename T>
T* NotNull(T* pointer, const char* name, int code = ACL_ERROR_INVALID_PARAM) {
  if (pointer == nullptr) Fail(code, "%s is null", name);
  return pointer;
}

/// Fails for a negative count, or a null array that should have items.
template <typename T>
std::span<T> ArrayOf(T* items, int count, const char* name) {
  if (count < 0) Fail(ACL_ERROR_INVALID_PARAM, "the length of %s is %d", name, count);
  return {count == 0 ? items : NotNull(items, name), static_cast<size_t>(count)};
}

/// From the milliseconds of a C function, where -1 means none. Fails for other negative numbers.
std::optional<std::chrono::milliseconds> TimeoutOf(int32_t timeout);

/// Keeps the reason for aclGetRecentErrMsg, and logs it if the settings say so. Returns `code`.
OMLITE_API int Report(const char* function, int code, const char* reason) noexcept;

/// Runs the body of a function that returns a code.
template <typename Body>
int Guard(const char* function, const Body& body) {
  try {
    body();
    return ACL_SUCCESS;
  } catch (const Failure& failure) {
    return Report(function, failure.code, failure.message.c_str());
  } catch (const std::bad_alloc&) {
    return Report(function, ACL_ERROR_BAD_ALLOC, "out of memory");
  } catch (const std::exception& exception) {
    return Report(function, ACL_ERROR_INTERNAL_ERROR, exception.what());
  }
}

/// The same for a function that returns a value, which is `on_failure` if it fails.
template <typename Body, typename Value = std::invoke_result_t<Body>>
Value GuardValue(const char* function, const Body& body, std::type_identity_t<Value> on_failure = {}) {
  Value value = on_failure;
  Guard(function, [&] { value = body(); });
  return value;
}

/// One line on standard error, with '?' for each byte that could command a terminal.
void Log(std::string_view line) noexcept;

/// The bytes of a small file. Fails with `code`.
OMLITE_API std::string ReadSmallFile(const char* path, int code);

/// What the environment asks for.
struct Settings {
  int devices = 0;
  int threads = 0;
  bool check = false;
  bool report_leaks = false;
  std::chrono::seconds time_limit{};
  std::string soc;
  std::string trace_path;
};

/// As aclInit read them; without it, as the environment has them now.
OMLITE_API std::shared_ptr<const Settings> CurrentSettings();
/// What aclInit and aclFinalize do: null means that the library is not initialized.
void KeepSettings(std::shared_ptr<const Settings> settings);
bool IsInitialized();
void RequireInitialized();

/// The process's one T. It is never destroyed, since applications call from their own static destructors.
template <typename T>
T& Global() {
  static T* const instance = new T;
  return *instance;
}

/// The live objects of one kind. A handle is a number that is never used again, so a stale one is always
/// recognized. T gives its `kName` and the code `kBadHandle`.
template <typename T>
class Handles {
 public:
  template <typename Handle = void>
  static Handle* Add(std::shared_ptr<T> object) {
    Handles& all = Global<Handles>();
    const std::lock_guard lock(all.mutex_);
    // The table's own address keeps the handles of different kinds apart.
    const uintptr_t number = (reinterpret_cast<uintptr_t>(&all) << 32) + (++all.made_ * 8);
    auto* handle = reinterpret_cast<Handle*>(number);  // NOLINT(performance-no-int-to-ptr)
    all.objects_.emplace(handle, std::move(object));
    return handle;
  }

  /// Null if there is no such object.
  static std::shared_ptr<T> Find(const void* handle) {
    Handles& all = Global<Handles>();
    const std::lock_guard lock(all.mutex_);
    const auto found = all.objects_.find(handle);
    return found == all.objects_.end() ? nullptr : found->second;
  }

  static std::shared_ptr<T> Get(const void* handle) {
    if (auto object = Find(handle)) return object;
    Fail(T::kBadHandle, "the %s %s", T::kName,
         handle == nullptr ? "is null" : "has been destroyed, or was never created");
  }

  static std::shared_ptr<T> Remove(const void* handle) {
    std::shared_ptr<T> object = Get(handle);
    Forget(handle);
    return object;
  }

  /// Does nothing if there is no such object.
  static void Forget(const void* handle) {
    Handles& all = Global<Handles>();
    const std::shared_ptr<T> ends_outside_the_lock = Find(handle);
    const std::lock_guard lock(all.mutex_);
    all.objects_.erase(handle);
  }

  /// A snapshot, oldest first.
  static std::map<const void*, std::shared_ptr<T>> All() {
    Handles& all = Global<Handles>();
    const std::lock_guard lock(all.mutex_);
    return all.objects_;
  }

  static void Clear() {
    for (const auto& [handle, object] : All()) Forget(handle);
  }

 private:
  std::mutex mutex_;
  uintptr_t made_ = 0;
  std::map<const void*, std::shared_ptr<T>> objects_;
};

}  // namespace omlite::acl
