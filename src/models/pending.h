/* Abilities that are declared ahead of their definitions. */
#ifndef MX_PENDING_H
#define MX_PENDING_H

extern const struct mx_bethe mx_tasep_bethe __attribute__((weak));
extern const struct mx_bethe mx_lifted_tasep_bethe __attribute__((weak));

#endif
