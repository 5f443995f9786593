#include "text/read_file.h"

#include "item/source.h"
#include "text/unicode.h"

namespace tdx::text {
namespace {

// As Python reads a text file in the encoding "utf-8-sig".
std::string plain_text(std::string_view bytes) {
  require_utf8(bytes);
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  std::string text;
  text.reserve(bytes.size());
  for (size_t end = bytes.find('\r'); end != bytes.npos; end = bytes.find('\r')) {
    text.append(bytes.substr(0, end)).push_back('\n');
    bytes.remove_prefix(end + (bytes.substr(end).starts_with("\r\n") ? 2 : 1));
  }
  return std::move(text.append(bytes));
}

}  // namespace

TransformPtr read_file(Call call, std::string path_key, std::string text_key) {
  return make_transform(std::move(call), [=](Item& item) {
    const Source file = Source::of(item, path_key);
    item.set(text_key, naming_errors(file, [&] { return plain_text(file.text(0, file.size())); }));
  });
}

}  // namespace tdx::text
