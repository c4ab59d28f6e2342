#include "table.h"

enum { LABEL_WIDTH = 12, COUNT_WIDTH = 10, CELL_WIDTH = 7 };

static int get_column_width(const struct column *column) {
    return 1 + (int)tri_max(strlen(column->collector), CELL_WIDTH);
}

static void print_cell(const struct column *column, double value) {
    printf("%*.*f", get_column_width(column), value < 10 ? 2 : value < 100 ? 1 : 0, value);
}

static void print_row(const struct table *table, size_t metric, size_t size) {
    printf("%-*s%*zu", LABEL_WIDTH, size ? "" : table->benchmark->metrics[metric], COUNT_WIDTH,
           table->sizes[size]);
    for (const struct column *column = table->columns; column < table->columns + table->column_count;
         column++)
        print_cell(column, column->medians[size][metric]);
    putchar('\n');
}

/* The cost of an element at the second size over that at the first: 1 is linear. */
static void print_growth(const struct table *table, size_t metric) {
    printf("%*s", LABEL_WIDTH + COUNT_WIDTH, "ratio per element");
    for (const struct column *column = table->columns; column < table->columns + table->column_count;
         column++)
        print_cell(column, column->medians[1][metric] / column->medians[0][metric] * (double)table->sizes[0] /
                               (double)table->sizes[1]);
    putchar('\n');
}

void print_table(const struct table *table) {
    printf("%s: %s\n%*s", table->benchmark->name, table->benchmark->summary, LABEL_WIDTH + COUNT_WIDTH,
           "size");
    for (size_t i = 0; i < table->column_count; i++)
        printf("%*s", get_column_width(&table->columns[i]), table->columns[i].collector);
    putchar('\n');
    for (size_t metric = 0; metric < MAX_METRICS && table->benchmark->metrics[metric]; metric++) {
        for (size_t size = 0; size < table->size_count; size++)
            print_row(table, metric, size);
        if (table->benchmark->is_shape)
            print_growth(table, metric);
    }
    putchar('\n');
    fflush(stdout);
}
