/* A fixed computation that is timed before each measured run. It does the same work every time and allocates
 * nothing, so its variation is the machine's noise. */
#ifndef TRICOLOR_COMPARE_CALIBRATION_H
#define TRICOLOR_COMPARE_CALIBRATION_H

struct calibration {
    double wall_ms; /* 0 in a record that has no calibration. */
    double
        stall_max_ms; /* The longest batch of the loop. A batch takes microseconds unless it is preempted. */
};

/* Takes about 10 ms. */
struct calibration run_calibration_loop(void);

#endif
