// Edits single elements of the XML in TIFF tags, and leaves every other byte as it is.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace warpix {

/// Values are as written: entities are neither resolved nor made.
class XmlElement {
 public:
  XmlElement(std::string_view startTag, std::string_view inside) : content(inside), startTag_(startTag) {}

  /// Empty if there is no such attribute.
  std::string get(std::string_view name) const;
  std::optional<double> number(std::string_view name) const;
  /// Changes an attribute if it is there.
  void replace(std::string_view name, std::string_view value);
  /// Changes or adds one.
  void set(std::string_view name, std::string_view value);
  void erase(std::string_view name);
  const std::string& startTag() const { return startTag_; }

  /// All between its tags. An element that has no end tag stays without content.
  std::string content;

 private:
  struct Place {
    size_t begin;
    /// Of the two quotes.
    size_t open;
    size_t close;
  };
  std::optional<Place> find(std::string_view name) const;

  std::string startTag_;
};

/// Calls `edit` for each element of that name, under any prefix, and leaves out those for which it is false.
/// Such elements must not nest. From a tag or an element that never ends, the rest is copied.
std::string editXml(std::string_view xml, std::string_view name,
                    const std::function<bool(XmlElement&)>& edit);

/// Returns how many elements there were.
int eraseXmlElements(std::string& xml, std::string_view name);

}  // namespace warpix
