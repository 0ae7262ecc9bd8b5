// clang-format off
volatile int port;
void dropped(void) { port = 1; port = 2; port = 3; port = 4; port = 5; port = 6; }
void idle(void);
void reset(void) { idle(); }
void idle(void) { port = 0; }
