#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "omlite/base/export.h"

namespace omlite {

/// The kind of a failure. The numbers never change.
enum class Code : uint8_t {
  kOk = 0,
  kIo = 1,               ///< A file could not be opened, read or written.
  kInvalidArgument = 2,  ///< The caller passed something that cannot be right.
  kInvalidModel = 3,     ///< The source model breaks the rules of its format.
  kUnsupported = 4,      ///< Valid, but omlite or the profile cannot do it.
  kUnknownShape = 5,     ///< A shape is not fixed at conversion.
  kDamagedFile = 6,      ///< An offline model fails verification.
  kNewerFormat = 7,      ///< An offline model needs a newer runtime.
  kArenaTooSmall = 8,
  kOutOfMemory = 9,
  kOutOfRange = 10,      ///< An index or size computed at run time is outside its bounds.
  kIllegalProgram = 11,  ///< A tile program breaks the rules of the instruction set or its profile.
  kLimitExceeded = 12,
  kInternal = 13,  ///< A fault in omlite itself.
  kCancelled = 14,
  kDeadlineExceeded = 15,
};

/// Success, or a code with a message that names the place, the fact and the remedy.
/// A plain value: it never throws, and allocates only for a message longer than kInlineBytes.
class [[nodiscard]] OMLITE_API Status {
 public:
  static constexpr size_t kInlineBytes = 496;

  Status() { inline_[0] = '\0'; }
  /// A long `message` is cut to kInlineBytes if there is no memory for it.
  Status(Code code, std::string_view message);
  Status(const Status& other) : Status() { *this = other; }
  Status(Status&& other) noexcept : Status() { *this = std::move(other); }
  Status& operator=(const Status& other);
  Status& operator=(Status&& other) noexcept;
  ~Status() {
    if (long_ != nullptr) Release();
  }

  bool ok() const { return code_ == Code::kOk; }
  explicit operator bool() const { return ok(); }
  Code code() const { return code_; }
  /// Empty on success. Valid while this object is alive and unchanged.
  const char* message() const { return long_ != nullptr ? long_ : inline_; }

 private:
  void Assign(Code code, std::string_view message);
  void Release();

  char* long_ = nullptr;
  Code code_ = Code::kOk;
  char inline_[kInlineBytes];
};

inline Status Ok() { return {}; }

/// The runtime's way to make an error: printf formatting, cut to the fixed buffer, with no allocation.
[[gnu::format(printf, 2, 3), gnu::cold]] OMLITE_API Status Errorf(Code code, const char* format, ...);

}  // namespace omlite

/// Returns from the calling function if `expression`, a Status, is an error.
#define OMLITE_TRY(expression)                                                           \
  do {                                                                                   \
    if (::omlite::Status omlite_status = (expression); !omlite_status.ok()) [[unlikely]] \
      return omlite_status;                                                              \
  } while (false)

/// For faults in our own code, never for bad input. Active in every build.
#define OMLITE_ASSERT(condition) ((condition) ? static_cast<void>(0) : __builtin_trap())
