/** The demo's own stand-in, at four times its speed. */

import '../short-pauses';
import '../../../../src/demo/litany/main';
