/* Empty, like libacl_dvpp.so: it is here for programs that include it and call nothing from it. */
#ifndef OMLITE_ACL_OPS_ACL_DVPP_H
#define OMLITE_ACL_OPS_ACL_DVPP_H

#include "acl/acl.h"

#endif
