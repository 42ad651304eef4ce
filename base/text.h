#pragma once

// Text from outside: how a file's bytes become text, and how a model's names are shown. It is all inline, so
// that each library takes only what it uses; the runtime uses only what does not allocate.
// Any thread may call these, and no locale affects them.

#include <algorithm>
#include <array>
#include <locale>
#include <string>
#include <string_view>

#include "omlite/base/result.h"

namespace omlite {

/// The content of a UTF-8 file, without a byte order mark and with "\n" for each line end. Every reader of
/// text starts here. The error leaves naming the file to the caller.
inline Result<std::string> DecodeText(std::string_view bytes) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (bytes.find('\0') != std::string_view::npos)
    return Status(Code::kInvalidArgument, "it has zero bytes, so it is UTF-16 or not text; save it as UTF-8");
  if (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  std::string text;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (bytes.substr(i, 2) != "\r\n") text += bytes[i] == '\r' ? '\n' : bytes[i];
  }
  return text;
}

/// The bytes of the first character of `text`, which is not empty; or 0 if it is a control character, one
/// that reorders text, or broken UTF-8.
inline size_t HarmlessLength(std::string_view text) {
  struct Utf8 : std::codecvt<char32_t, char8_t, std::mbstate_t> {};
  const auto* const bytes = reinterpret_cast<const char8_t*>(text.data());
  const char8_t* next = bytes;
  char32_t code = 0;
  char32_t* written = &code;
  std::mbstate_t state{};
  Utf8().in(state, bytes, bytes + text.size(), next, &code, &code + 1, written);
  const auto in = [code](char32_t first, char32_t last) { return code >= first && code <= last; };
  const bool controls = code < 0x20 || in(0x7F, 0x9F);
  const bool reorders = code == 0x61C || in(0x200E, 0x200F) || in(0x2028, 0x202E) || in(0x2066, 0x2069);
  return controls || reorders || in(0xD800, 0xDFFF) ? 0 : next - bytes;
}

/// "\x1b".
inline std::array<char, 5> SpellByte(unsigned char byte) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  return {'\\', 'x', kDigits[byte >> 4], kDigits[byte & 0xF], '\0'};
}

/// Spells as \xNN each byte that is not part of a harmless character, nor in `kept`.
inline std::string Escape(std::string_view text, std::string_view kept = "") {
  std::string shown;
  while (!text.empty()) {
    const size_t length = kept.find(text[0]) != std::string_view::npos ? 1 : HarmlessLength(text);
    if (length == 0) shown += SpellByte(text[0]).data();
    shown += text.substr(0, length);
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return shown;
}

/// Escaped, between single quotes: a name in a message.
inline std::string Quote(std::string_view text) { return std::string("'").append(Escape(text)) + '\''; }

/// Calls `put` with each piece of ShellWord(text), for those who must not allocate.
template <typename Put>
void SpellShellWord(std::string_view text, Put put) {
  const auto is_inert = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '-' && c <= ':') || c == '_';
  };
  if (!text.empty() && std::all_of(text.begin(), text.end(), is_inert)) return put(text);
  std::string_view rest = text;
  while (!rest.empty() && HarmlessLength(rest) > 0) rest.remove_prefix(HarmlessLength(rest));
  const bool plain = rest.empty();
  put(plain ? "'" : "$'");
  for (const char& c : text) {
    if (plain && c == '\'') {
      put("'\\''");
    } else if (plain || (c >= ' ' && c <= '~' && c != '\'' && c != '\\' && c != '!')) {
      put(std::string_view(&c, 1));
    } else {
      put(SpellByte(c).data());
    }
  }
  put("'");
}

/// A word that a shell takes literally and a terminal shows harmlessly. It has quotes only if it needs them.
inline std::string ShellWord(std::string_view text) {
  std::string word;
  SpellShellWord(text, [&](std::string_view piece) { word += piece; });
  return word;
}

}  // namespace omlite
