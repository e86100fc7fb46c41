cdef const unsigned char* parse_number(const unsigned char* text, double* out) noexcept nogil
