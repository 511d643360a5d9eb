package api

func (s *Server) connectionRoutes() {}
