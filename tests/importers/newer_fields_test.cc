#include "omlite/importers/newer_fields.h"

#include <google/protobuf/empty.pb.h>
#include <google/protobuf/type.pb.h>

#include "omlite/tests/support/check.h"

namespace omlite::test {
namespace {

TEST_CASE("a field reads the same whether or not Protobuf knows it") {
  using Known = google::protobuf::Type;
  Known known;
  known.set_name("overload");
  known.add_fields()->set_name("first");
  known.add_fields()->set_name("second");
  google::protobuf::Empty unknown;
  REQUIRE(unknown.ParseFromString(known.SerializeAsString()));

  const std::vector<std::string> nested{known.fields(0).SerializeAsString(),
                                        known.fields(1).SerializeAsString()};
  const std::vector<const google::protobuf::Message*> messages{&known, &unknown};
  for (const google::protobuf::Message* message : messages) {
    CHECK(importer::NewerString(*message, Known::kNameFieldNumber) == "overload");
    CHECK((importer::NewerFields(*message, Known::kFieldsFieldNumber) == nested));
    CHECK(importer::NewerFields(*message, Known::kSourceContextFieldNumber).empty());
  }
}

}  // namespace
}  // namespace omlite::test
