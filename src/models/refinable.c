#include "models/refinable.h"

static void add_label(mx_traits *traits, const char *name, const char *description) {
    traits->observables[traits->observable_count++] =
        (mx_observable){.name = name, .description = description, .flags = MX_LABEL};
}

void mx_describe_labels(const mx_refinement *refinement, const char *partition, int64_t copies,
                        mx_traits *traits) {
    traits->no_acceptance = traits->starts_in_equilibrium = traits->deterministic = true;
    traits->partition = partition;
    traits->cells = (int64_t)fmin(refinement->cells, MX_MOST_LABELS);
    traits->instance_bytes = 128 * (double)traits->cells;
    add_label(traits, "cell", "The cell visited");
    if (refinement->cells > MX_MOST_STRIPS * (double)copies) {
        traits->coarse_cells = MX_MOST_STRIPS * copies;
        add_label(traits, "coarse_cell", "The cell of the coarsest partition");
    }
    if (refinement->cells > MX_MOST_LABELS) {
        traits->cannot_mix = "at most 65536 cells can be visited or listed; ask for fewer, or use "
                             "task = refine";
        traits->cannot_mix_key = refinement->depth != MX_UNSET ? "depth" : "max_cells";
    }
}

void mx_refinable_time_scale(void *parameters, double t_inf) {
    mx_refinement *refinement = parameters;
    refinement->t_inf = t_inf;
}

void mx_refinable_cell_measures(const void *instance, double *measures) {
    const mx_labels *labels = instance;
    for (int64_t cell = 0; cell < labels->count * labels->geometry->copies; cell++)
        measures[cell] = labels->measures[cell];
}
