// Python's own command, in a program that can be linked to a sanitizer.
#include <Python.h>

int main(int count, char** arguments) { return Py_BytesMain(count, arguments); }
