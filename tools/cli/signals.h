/* Removes the jstat file when a signal terminates `tricolor run`. */
#ifndef TRICOLOR_CLI_SIGNALS_H
#define TRICOLOR_CLI_SIGNALS_H

/* Installs the handlers. The signal still terminates the process. A signal that is ignored, as under nohup,
 * stays ignored. */
void remove_perf_data_on_signals(void);

#endif
