#pragma once

#include <berth/plugin.h>

#include <pugixml.hpp>

#include "common/error.hpp"

// BASIL, the XML in which a batch system speaks to Cray's ALPS.
namespace berth::alps {

// ALPS has understood, and said no.
struct Failure : Error {
  Failure(const std::string& message, bool mayPass) : Error("{}", message), isTransient(mayPass) {}

  bool isTransient;
};

class Reply {
 public:
  // Throws a Failure if it reports one, and another Error if it is no whole reply.
  explicit Reply(std::string text);
  Reply(const Reply&) = delete;
  Reply& operator=(const Reply&) = delete;
  ~Reply() = default;

  [[nodiscard]] const char* protocol() const { return document_.document_element().attribute("protocol").value(); }
  [[nodiscard]] pugi::xml_node data() const { return document_.document_element().child("ResponseData"); }

 private:
  std::string text_;  // which the document points into
  pugi::xml_document document_;
};

// Throws if the attribute is missing or no number.
uint64_t numberOf(pugi::xml_node element, const char* attribute);

// From an Inventory, or from the System of BASIL 1.7.
void readInventory(const Reply& reply, const berth_survey& survey);

}  // namespace berth::alps
