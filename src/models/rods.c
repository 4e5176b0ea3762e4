/* Hard rods on a ring: the exclusion processes in continuous space. In equilibrium the gaps between
   the rods are uniform on the simplex. */
#include "base/portable.h"
#include "models/bounds.h"
#include "models/list.h"

enum { METROPOLIS, FORWARD, LIFTED, EVENT_CHAIN, FACTOR_FIELD };
enum { EQUILIBRIUM, PACKED };

typedef struct {
    int64_t rods, algorithm, start;
    double length, rod_length, step_size, factor_field, redraw;
} rods;

typedef struct {
    int64_t pointer; /* the moving rod of a lifted chain */
    double gap[];    /* ahead of each rod */
} ring;

static int64_t ahead(const rods *model, int64_t rod) {
    return rod + 1 == model->rods ? 0 : rod + 1;
}

static int64_t behind(const rods *model, int64_t rod) {
    return (rod ? rod : model->rods) - 1;
}

/* Moves a rod unless it would overlap or pass a neighbour. */
static bool try_move(const rods *model, ring *state, int64_t rod, double distance) {
    double *front = &state->gap[rod], *back = &state->gap[behind(model, rod)];
    bool free = (distance <= *front) & (-distance <= *back);
    *front -= free * distance;
    *back += free * distance;
    return free;
}

/* The pointed rod moves at unit speed, and hands the pointer to the rod that it meets. A factor
   field also hands it back one rod, at a Poisson rate. */
static void travel(const rods *model, ring *state, double time, mx_pcg *stream) {
    while (time > 0) {
        int64_t rod = state->pointer;
        double contact = state->gap[rod], pullback = INFINITY;
        if (model->factor_field > 0)
            pullback = -mx_log(mx_pcg_uniform(stream)) / model->factor_field;
        double way = MX_MIN(time, MX_MIN(contact, pullback));
        try_move(model, state, rod, way);
        if (way < time)
            state->pointer = way == contact ? ahead(model, rod) : behind(model, rod);
        time -= way;
    }
}

/* An event chain's step lasts a random time, as states at contacts are not in equilibrium, and
   equal times would keep the rods on a lattice. */
static void step(const void *instance, void *state, mx_pcg *stream, uint64_t *moves) {
    const rods *model = instance;
    ring *chain = state;
    double distance = model->step_size * mx_pcg_uniform(stream);
    if (model->algorithm <= FORWARD) {
        if (model->algorithm == METROPOLIS)
            distance = 2 * distance - model->step_size;
        *moves += try_move(model, chain, mx_pcg_below(stream, (uint32_t)model->rods), distance);
        return;
    }
    if (model->algorithm == LIFTED) {
        bool moved = try_move(model, chain, chain->pointer, distance);
        chain->pointer = moved ? chain->pointer : ahead(model, chain->pointer);
        *moves += moved;
    } else {
        travel(model, chain, distance, stream);
    }
    if (model->redraw > 0 && mx_pcg_uniform(stream) < model->redraw)
        chain->pointer = mx_pcg_below(stream, (uint32_t)model->rods);
}

static double free_length(const rods *model) {
    return model->length - (double)model->rods * model->rod_length;
}

/* All the rods in contact, with the pointer on the front one or on the rearmost. */
static void extreme(const void *instance, int end, void *state, mx_pcg *stream) {
    (void)stream;
    const rods *model = instance;
    ring *chain = state;
    chain->pointer = end ? 0 : model->rods - 1;
    chain->gap[model->rods - 1] = free_length(model);
}

static void equilibrium(const void *instance, void *state, mx_pcg *stream) {
    const rods *model = instance;
    ring *chain = state;
    double sum = 0;
    for (int64_t rod = 0; rod < model->rods; rod++)
        sum += chain->gap[rod] = -mx_log(mx_pcg_fine_uniform(stream));
    for (int64_t rod = 0; rod < model->rods; rod++)
        chain->gap[rod] *= free_length(model) / sum;
    chain->pointer = mx_pcg_below(stream, (uint32_t)model->rods);
}

static void start(const void *instance, void *state, mx_pcg *stream) {
    if (((const rods *)instance)->start == PACKED)
        extreme(instance, 0, state, stream);
    else
        equilibrium(instance, state, stream);
}

static void measure(const void *instance, const void *state, double *values) {
    const rods *model = instance;
    const ring *chain = state;
    double x = 0, real = 0, imaginary = 0, squares = 0, turns_per_length = 1 / model->length;
    for (int64_t rod = 0; rod < model->rods; rod++) {
        double cosine, sine;
        mx_cos_sin(x * turns_per_length, &cosine, &sine);
        real += cosine;
        imaginary += sine;
        squares += chain->gap[rod] * chain->gap[rod];
        x += model->rod_length + chain->gap[rod];
    }
    values[0] = (real * real + imaginary * imaginary) / (double)model->rods;
    values[1] = squares / (double)model->rods;
}

/* The contacts and pullbacks in an event chain's longest step. */
static double most_events(const rods *model) {
    return model->step_size *
           ((double)model->rods / free_length(model) + fmax(model->factor_field, 0));
}

static bool resolve(void *parameters, int64_t seed, mx_error *error) {
    (void)seed;
    rods *model = parameters;
    double count = (double)model->rods;
    if (isnan(model->length))
        model->length = count * (model->rod_length + 1);
    double free = free_length(model);
    if (!(free > 1e-9 * model->length))
        return mx_refuse(error, "length", "the rods fill the ring; raise length above %g",
                         count * model->rod_length);
    if (isnan(model->step_size))
        model->step_size = 2 * free / count;
    if (model->algorithm == FACTOR_FIELD &&
        isnan(model->factor_field)) /* the pointer's drift is 0 */
        model->factor_field = count * (model->length - model->rod_length) / (model->length * free);
    if (model->algorithm < EVENT_CHAIN)
        model->factor_field = NAN;
    if (model->algorithm < LIFTED)
        model->redraw = NAN;
    else if (isnan(model->redraw))
        model->redraw = model->factor_field > 0 ? 0 : 1 / count;
    return most_events(model) <= 1e5 ||
           mx_refuse(error, "step_size",
                     "a step would span over 1e5 gaps or pullbacks; lower "
                     "step_size or factor_field");
}

static void describe(const void *parameters, mx_traits *traits) {
    const rods *model = parameters;
    double count = (double)model->rods;
    traits->observable_count = 2;
    traits->observables[0] =
        (mx_observable){"structure_factor", .description = "|sum_j exp(2 pi i x_j/length)|^2/rods"};
    traits->observables[1] = (mx_observable){"gap2", .description = "The mean squared gap"};
    traits->state_size = sizeof(ring) + (size_t)model->rods * sizeof(double);
    traits->steps_per_sweep = model->rods;
    traits->no_acceptance = model->algorithm >= EVENT_CHAIN;
    traits->starts_in_equilibrium = model->start == EQUILIBRIUM;
    traits->relaxation_steps = count * count * (model->algorithm <= FORWARD ? 1 + count / 20 : 1);
    traits->seconds_per_step = traits->no_acceptance ? 1e-8 + 5e-9 * most_events(model) : 4e-9;
    traits->width = 8;
    if (model->algorithm >= LIFTED && model->redraw == 0 && !(model->factor_field > 0)) {
        traits->cannot_mix_key = "redraw";
        traits->cannot_mix = "without a factor field the pointer must be redrawn now and then; set "
                             "redraw above 0, as 1/rods";
    }
}

static const mx_key keys[] = {
    {MX_KEY(rods, rods, MX_INTEGER), .flags = MX_REQUIRED | MX_SIZE, .least = 2, .most = 1e6,
     .help = "Number of rods"},
    {MX_KEY(rods, length, MX_REAL), .flags = MX_OPTIONAL, .least = 1e-9, .most = 1e15,
     .help = "Length of the ring; by default the mean gap is 1"},
    {MX_KEY(rods, rod_length, MX_REAL), .fallback = 1, .most = 1e6, .help = "Length of a rod"},
    {MX_KEY(rods, algorithm, MX_CHOICE),
     .words = MX_WORDS("metropolis", "forward", "lifted", "event-chain", "factor-field"),
     .help = "The sampler"},
    {MX_KEY(rods, step_size, MX_REAL), .flags = MX_OPTIONAL | MX_ABOVE, .most = 1e15,
     .help = "The longest displacement in a step; by default twice the mean gap"},
    {MX_KEY(rods, factor_field, MX_REAL), .flags = MX_OPTIONAL, .most = 1e15,
     .help = "Event chains: the pointer's pullbacks per unit of displacement; by default none, or "
             "for factor-field the rate that cancels its drift"},
    {MX_KEY(rods, redraw, MX_REAL), .flags = MX_OPTIONAL, .most = 1,
     .help = "Probability of redrawing the pointer after a step; by default 1/rods, or 0 with a "
             "factor field"},
    {MX_KEY(rods, start, MX_CHOICE), .words = MX_WORDS("equilibrium", "packed"),
     .help = "Whether a chain begins in equilibrium, or with all the rods in contact"},
    {0}};

const mx_model mx_rods_model = {
    .version = MX_MODEL_VERSION,
    .name = "rods",
    .summary = "Hard rods on a ring, from Metropolis to the event chain",
    .keys = keys,
    .parameters_size = sizeof(rods),
    .resolve = resolve,
    .describe = describe,
    .dynamics = &(const mx_dynamics){.start = start, .step = step, .measure = measure},
    .bounds = &(const mx_bounds){.extreme = extreme, .equilibrium = equilibrium}};
