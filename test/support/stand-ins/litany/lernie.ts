/** The tests' engine under its older name. */

process.env.STAND_IN_NAME = 'lernie';
void import('./main');
