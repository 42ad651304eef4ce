#include "omlite/ascend/acl/call.h"

#include <cerrno>
#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "omlite/engine/session.h"

#include "omlite/base/text.h"

namespace omlite::acl {
namespace {

constexpr size_t kLongestMessage = 2048;

// Plain arrays, so that they are still there while the thread's destructors run.
thread_local char recent_message[kLongestMessage];
thread_local char handed_message[kLongestMessage];

struct KeptSettings {
  std::mutex mutex;
  std::shared_ptr<const Settings> settings;
  std::atomic<bool> check = false;
};

std::shared_ptr<const Settings> Kept() {
  auto& kept = Global<KeptSettings>();
  const std::lock_guard lock(kept.mutex);
  return kept.settings;
}

const char* Environment(const char* name, const char* otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr || *text == '\0' ? otherwise : text;
}

int EnvironmentNumber(const char* name, const char* otherwise, int least, int most) {
  const std::string_view text = Environment(name, otherwise);
  int number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < least || number > most) {
    Fail(ACL_ERROR_INVALID_PARAM, "%s is '%.40s'; set it to a whole number from %d to %d", name,
         std::string(text).c_str(), least, most);
  }
  return number;
}

/// Levels are one digit, with 4 for none.
bool LevelIsLogged(aclLogLevel level, const char* otherwise) {
  return level >= *Environment("ASCEND_GLOBAL_LOG_LEVEL", otherwise) - '0';
}

}  // namespace

void Fail(int code, const char* format, ...) {
  char text[kLongestMessage];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  throw Failure{code, text};
}

std::optional<std::chrono::milliseconds> TimeoutOf(int32_t timeout) {
  if (timeout < -1) Fail(ACL_ERROR_RT_PARAM_INVALID, "the timeout is %d; give milliseconds, or -1", timeout);
  return timeout == -1 ? std::nullopt : std::optional(std::chrono::milliseconds(timeout));
}

int Report(const char* function, int code, const char* reason) noexcept {
  std::snprintf(recent_message, kLongestMessage, "%s: %s", function, reason);
  // Applications poll aclrtProcessReport, and expect it to fail.
  const bool routine = std::strcmp(function, "aclrtProcessReport") == 0;
  if (!routine && LevelIsLogged(ACL_ERROR, Global<KeptSettings>().check ? "3" : "4")) Log(recent_message);
  return code;
}

void Log(std::string_view line) noexcept {
  char text[kLongestMessage];
  if (line.ends_with('\n')) line.remove_suffix(1);
  const size_t size = line.copy(text, sizeof text);
  for (size_t i = 0; i < size;) {
    const size_t length = HarmlessLength({text + i, size - i});
    if (length == 0) text[i] = '?';
    i += std::max<size_t>(length, 1);
  }
  std::fprintf(stderr, "[omlite] %.*s\n", static_cast<int>(size), text);
}

std::string ReadSmallFile(const char* path, int code) {
  constexpr size_t kLargest = size_t{16} << 20;
  const auto close = [](std::FILE* open) { std::fclose(open); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path, "re"));
  std::string bytes;
  char piece[4096];
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(piece, std::fread(piece, 1, sizeof piece, file.get()));
    if (bytes.size() > kLargest) Fail(code, "%s is over 16 MB, which is too long for a configuration", path);
  }
  if (!file || std::ferror(file.get()) != 0) Fail(code, "cannot read %s: %s", path, std::strerror(errno));
  return bytes;
}

std::shared_ptr<const Settings> CurrentSettings() {
  if (auto kept = Kept()) return kept;
  const bool check = EnvironmentNumber("OMLITE_ACL_CHECK", "0", 0, 1) != 0;
  return std::make_shared<const Settings>(Settings{
      .devices = EnvironmentNumber("OMLITE_ACL_DEVICES", "8", 1, 64),
      .threads = EnvironmentNumber("OMLITE_ACL_THREADS", "1", 1, kMaxThreads),
      .check = check,
      .report_leaks = EnvironmentNumber("OMLITE_ACL_LEAKS", check ? "1" : "0", 0, 1) != 0,
      .time_limit = std::chrono::seconds(EnvironmentNumber("OMLITE_ACL_TIMEOUT", "30", 1, 1'000'000)),
      .soc = Environment("OMLITE_ACL_SOC", "host"),
      .trace_path = Environment("OMLITE_ACL_TRACE", "")});
}

void KeepSettings(std::shared_ptr<const Settings> settings) {
  auto& kept = Global<KeptSettings>();
  const std::lock_guard lock(kept.mutex);
  kept.check = settings && settings->check;
  kept.settings = std::move(settings);
}

bool IsInitialized() { return Kept() != nullptr; }

void RequireInitialized() {
  if (!IsInitialized()) Fail(ACL_ERROR_UNINITIALIZE, "AscendCL is not initialized; call aclInit first");
}

}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

const char* aclGetRecentErrMsg() {
  if (recent_message[0] == '\0') return nullptr;
  std::memcpy(handed_message, recent_message, kLongestMessage);
  recent_message[0] = '\0';
  return handed_message;
}

const char* aclrtGetSocName() { return Environment("OMLITE_ACL_SOC", "Ascend310P3"); }

void aclAppLog(aclLogLevel level, const char* function, const char* file, uint32_t line, const char* format,
               ...) {
  constexpr const char* kLevels[] = {"DEBUG", "INFO", "WARNING", "ERROR"};
  if (format == nullptr || static_cast<size_t>(level) >= std::size(kLevels) || !LevelIsLogged(level, "3"))
    return;
  char text[kLongestMessage];
  const int start = std::snprintf(text, sizeof text, "%s %.400s:%u %.400s: ", kLevels[level],
                                  file == nullptr ? "" : file, line, function == nullptr ? "" : function);
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(text + start, sizeof text - start, format, arguments);
  va_end(arguments);
  Log(text);
}

}  // extern "C"
