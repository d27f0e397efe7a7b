/* How `exactile check OP --library FILE --symbol NAME` calls a tensor op. Plain C99; link nothing. */
#ifndef EXACTILE_OP_H
#define EXACTILE_OP_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* NOLINTBEGIN(modernize-*): this is C. */

/* Members are only ever added at the end of exactile_call, with a higher version. */
#define EXACTILE_OP_VERSION 1

#define EXACTILE_DONE 0
#define EXACTILE_DECLINED 77 /* a case that you do not support; it is counted, and not judged */

/* Dense, row-major and little-endian. Its end touches a guard page. */
typedef struct exactile_tensor {
  const char* name;   /* as in `exactile list ops` */
  const char* format; /* as in `exactile list formats` */
  const int64_t* shape;
  size_t rank;
  size_t count; /* elements */
  void* data;
} exactile_tensor;

typedef struct exactile_attribute {
  const char* name;
  const char* value;
} exactile_attribute;

typedef struct exactile_call {
  uint32_t version;
  const char* op;
  const exactile_tensor* inputs; /* not to be written */
  size_t input_count;
  const exactile_tensor* outputs; /* poisoned; or, for an op that works in place, holding the old values */
  size_t output_count;
  const exactile_attribute* attributes; /* every one, defaults included */
  size_t attribute_count;
} exactile_call;

/* Your symbol. Any other result than the two above is a failure. */
typedef int (*exactile_op)(const exactile_call* call);

/* An input or an output; null for an optional input that this call lacks. */
static inline const exactile_tensor* exactile_find_tensor(const exactile_call* call, const char* name) {
  for (size_t i = 0; i < call->input_count + call->output_count; ++i) {
    const exactile_tensor* tensor = i < call->input_count ? &call->inputs[i] : &call->outputs[i - call->input_count];
    if (strcmp(tensor->name, name) == 0) return tensor;
  }
  return NULL;
}

/* Empty if the op has no such attribute. */
static inline const char* exactile_find_attribute(const exactile_call* call, const char* name) {
  for (size_t i = 0; i < call->attribute_count; ++i) {
    if (strcmp(call->attributes[i].name, name) == 0) return call->attributes[i].value;
  }
  return "";
}

/* NOLINTEND(modernize-*) */

#endif
