/* Empty, like libacl_cblas.so: it is here for programs that include it and call nothing from it. */
#ifndef OMLITE_ACL_OPS_ACL_CBLAS_H
#define OMLITE_ACL_OPS_ACL_CBLAS_H

#include "acl/acl.h"

#endif
