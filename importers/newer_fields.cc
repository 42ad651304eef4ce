#include "omlite/importers/newer_fields.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/unknown_field_set.h>

namespace omlite::importer {
namespace {

namespace pb = google::protobuf;

std::vector<std::string> UnknownValues(const pb::UnknownFieldSet& fields, int number) {
  std::vector<std::string> values;
  for (int i = 0; i < fields.field_count(); ++i) {
    const pb::UnknownField& field = fields.field(i);
    if (field.number() == number && field.type() == pb::UnknownField::TYPE_LENGTH_DELIMITED)
      values.emplace_back(field.length_delimited());
  }
  return values;
}

std::vector<std::string> KnownValues(const pb::Message& message, const pb::FieldDescriptor* field) {
  const pb::Reflection& reflection = *message.GetReflection();
  const bool nested = field->cpp_type() == pb::FieldDescriptor::CPPTYPE_MESSAGE;
  if (!field->is_repeated()) {
    if (!reflection.HasField(message, field)) return {};
    return {nested ? reflection.GetMessage(message, field).SerializeAsString()
                   : reflection.GetString(message, field)};
  }
  std::vector<std::string> values(reflection.FieldSize(message, field));
  for (int i = 0; i < std::ssize(values); ++i) {
    values[i] = nested ? reflection.GetRepeatedMessage(message, field, i).SerializeAsString()
                       : reflection.GetRepeatedString(message, field, i);
  }
  return values;
}

}  // namespace

std::vector<std::string> NewerFields(const pb::Message& message, int number) {
  const pb::FieldDescriptor* field = message.GetDescriptor()->FindFieldByNumber(number);
  return field != nullptr ? KnownValues(message, field)
                          : UnknownValues(message.GetReflection()->GetUnknownFields(message), number);
}

std::string NewerString(const pb::Message& message, int number) {
  const std::vector<std::string> values = NewerFields(message, number);
  return values.empty() ? "" : values.back();
}

}  // namespace omlite::importer
